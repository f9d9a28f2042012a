import numpy as np
import pytest

from limner.drawing.sheet import contact_sheet
from limner.errors import UsageError

RED, BLUE = (200, 0, 0), (0, 0, 200)


def extent(sheet, colour):
    rows, columns = np.nonzero((sheet == colour).all(axis=2))
    return columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1


def test_pictures_keep_their_order_and_shape():
    pictures = [np.full((10, 20, 3), RED, np.uint8), np.full((900, 300, 3), BLUE, np.uint8)]
    beside, above = (contact_sheet(pictures, columns=columns, cell=90) for columns in (2, 1))
    assert extent(beside, RED)[2:] == (90, 45)
    assert extent(beside, BLUE)[2:] == (30, 90)
    assert extent(beside, BLUE)[0] > extent(beside, RED)[0] + 90
    assert extent(above, BLUE)[1] > extent(above, RED)[1] + 45


def test_a_long_label_stays_under_its_own_picture():
    white = [np.full((64, 64), 255, np.uint8)] * 2
    sheet = contact_sheet(white, ["Cézanne \udce9" * 40 + "\nsecond line", ""], columns=2, cell=64)
    rows, columns = np.nonzero(sheet.max(axis=2) < 200)
    assert rows.min() > 64
    assert np.ptp(rows) > 16
    assert columns.max() < sheet.shape[1] / 2


def test_no_pictures_and_wrong_labels():
    assert contact_sheet([], title="Nothing").min() < 100
    with pytest.raises(UsageError, match="labels"):
        contact_sheet([], ["one"])
