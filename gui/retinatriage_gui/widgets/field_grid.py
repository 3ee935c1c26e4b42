"""Fields in rows, with fewer abreast in a narrow window."""

from collections.abc import Iterable

from PySide6.QtWidgets import QGridLayout

from retinatriage_gui.widgets.fields import Field

WIDE, NARROW = 4, 3


class FieldGrid(QGridLayout):
    """A hidden field keeps its place, so that none moves when it appears."""

    def __init__(self, fields: Iterable[Field] = (), narrow: int = NARROW, wide: int = WIDE) -> None:
        super().__init__()
        self.fields: list[Field] = []
        self._narrow, self._wide, self._columns = narrow, wide, wide
        self.setHorizontalSpacing(10)
        self.setVerticalSpacing(4)
        self._stretch()
        for field in fields:
            self.append(field)

    def append(self, field: Field) -> None:
        policy = field.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        field.setSizePolicy(policy)
        self.addWidget(field, *divmod(len(self.fields), self._columns))
        self.fields.append(field)

    def swap(self, old: Field, new: Field) -> None:
        self.fields[self.fields.index(old)] = new
        self.replaceWidget(old, new)

    def reflow(self, wide: bool) -> None:
        if self._columns != (columns := self._wide if wide else self._narrow):
            self._columns = columns
            self._stretch()
            for place, field in enumerate(self.fields):
                self.removeWidget(field)
                self.addWidget(field, *divmod(place, columns))

    def _stretch(self) -> None:
        for place in range(self._wide):
            self.setColumnStretch(place, int(place < self._columns))
