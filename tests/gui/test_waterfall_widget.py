"""The waterfall that Qt paints."""

import subprocess
import sys
from itertools import combinations

import pytest
from PySide6.QtCore import QRectF
from PySide6.QtGui import QFont, QFontMetricsF

from retinatriage import assess
from retinatriage_gui.widgets.waterfall import PIXELS_A_POINT, Waterfall
from tests.models.test_waterfall import FULL


def shown(window, size, as_decision=False):
    assessment, waterfall = assess(**FULL), Waterfall(window.context, 1)
    waterfall.setParent(window)
    waterfall.resize(*size)
    waterfall.show_estimate(assessment.outcomes["any_dr"], assessment.inputs, "", as_decision)
    return waterfall


def test_each_bar_is_painted_where_the_sketch_has_it(window):
    waterfall = shown(window, (600, 330))
    image, bars = waterfall.image, waterfall.sketch().bars
    wide = [bar for bar in bars if abs(bar.end - bar.start) > 2]
    assert len({bar.colour for bar in wide}) == 4
    for start, end, top, bottom, colour in wide:
        x, y = (int(PIXELS_A_POINT * sum(ends) / 2) for ends in ((start, end), (top, bottom)))
        assert image.pixelColor(x, y).name() == colour


@pytest.mark.parametrize("as_decision", [False, True])
@pytest.mark.parametrize("size", [(300, 120), (700, 330)])
def test_no_label_on_screen_is_cut_off_or_overlaps(window, size, as_decision):
    waterfall = shown(window, size, as_decision)
    sketch, font, boxes = waterfall.sketch(), QFont(waterfall.font()), []
    font.setPixelSize(100)
    for label in sketch.labels:
        font.setBold(label.bold)
        ink = QFontMetricsF(font).tightBoundingRect(label.text).getRect()
        boxes.append(QRectF(*(sketch.text_size / 100 * length for length in ink)).translated(label.x, label.y))
    assert all(QRectF(-1, 0, *(pixels / PIXELS_A_POINT for pixels in size)).contains(box) for box in boxes)
    assert not any(one.intersects(other) for one, other in combinations(boxes, 2))


def test_the_first_waterfall_needs_no_matplotlib():
    code = """
import sys
from retinatriage_gui.app import application
from retinatriage_gui.window import Window
app, window = application(), Window()
window.show()
window.assess.show_example()
while not window.assess.result.waterfall.image:
    app.processEvents()
window.context.close()
print("matplotlib" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60).stdout == "False\n"
