"""Opens a workbook with its text as stored, so that escapes are decoded exactly once."""

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse


class WorkbookReader(ExcelReader):
    def read_strings(self) -> None:
        """openpyxl deletes every `x005F_` from them, after which a literal `_x000D_` looks like an escape."""
        if part := self.package.find(SHARED_STRINGS):
            with self.archive.open(part.PartName.lstrip("/")) as xml:
                for _, node in iterparse(xml):
                    if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                        self.shared_strings.append(Text.from_tree(node).content)
                        node.clear()
