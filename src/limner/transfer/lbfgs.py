"""L-BFGS for a batch of independent problems, which never waits for the GPU."""

from collections import deque
from collections.abc import Callable, Iterator

import torch

# Takes `(N, ...)` values to their `(N,)` losses and `(N, ...)` gradients.
Objective = Callable[[torch.Tensor], tuple[torch.Tensor, torch.Tensor]]

HISTORY = 24


def minimise(
    objective: Objective,
    values: torch.Tensor,
    *,
    first_step: float,
    preconditioner: Callable[[torch.Tensor], Callable[[torch.Tensor], torch.Tensor]],
) -> Iterator[torch.Tensor]:
    """Yield the best values so far, after each call of `objective`, without end.

    In place of a line search, a step that raises its problem's loss is dropped, and the next one
    is shorter. `first_step` is the root mean square of the first change; `preconditioner` is told
    each gradient in turn, and returns a function that applies a guess at the inverse Hessian.
    """
    each = (-1,) + (1,) * (values.ndim - 1)

    def dot(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        return (a * b).sum(tuple(range(1, a.ndim)), keepdim=True)

    loss, gradient = objective(values)
    precondition = preconditioner(gradient)
    slope = precondition(gradient)
    scale = first_step * (values[0].numel() / dot(slope, slope).clamp(min=1e-30)).sqrt()
    length = torch.ones_like(scale)
    pairs: deque[tuple[torch.Tensor, torch.Tensor, torch.Tensor]] = deque(maxlen=HISTORY)
    while True:
        yield values
        step, shares = -gradient, []
        for move, change, inverse in reversed(pairs):
            shares.append(inverse * dot(move, step))
            step.addcmul_(change, shares[-1], value=-1)
        step = precondition(step) * scale
        for move, change, inverse in pairs:
            step.addcmul_(move, shares.pop() - inverse * dot(change, step))
        step *= length

        trial = values + step
        new_loss, new_gradient = objective(trial)
        change = (new_gradient - gradient).nan_to_num_(0, 0, 0)
        precondition = preconditioner(gradient)
        curvature = dot(step, change)
        convex = curvature > 1e-12
        pairs.append((step, change, torch.where(convex, 1 / curvature, 0)))
        scale = torch.where(convex, curvature / dot(change, precondition(change)), scale)

        better = new_loss < loss
        loss = torch.where(better, new_loss, loss)
        better = better.view(each)
        values = torch.where(better, trial, values)
        gradient = torch.where(better, new_gradient, gradient)
        length = torch.where(better, 1, length / 2)
