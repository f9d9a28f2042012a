import numpy as np

from limner.images import encode_image


def test_a_manifest_that_is_gone_for_now_empties_no_results(museum, cli, tmp_path):
    museum.routes["/a.png"] = encode_image(np.zeros((40, 40, 3), np.uint8))
    body = {"id": f"{museum.url}/a.png", "type": "Image"}
    command = ["detect", museum.add_manifest("m", [body]), "--model", "fast", "-o"]
    output = tmp_path / "f.jsonl"
    assert cli(*command, output)[0] == 0
    before = output.read_text()

    del museum.routes["/m"]
    status, _, message = cli(*command, output)
    assert (status, "what it listed before is kept" in message) == (1, True)
    assert output.read_text() == before
    cli(*command, output, "--force")
    assert '"error"' in output.read_text()
