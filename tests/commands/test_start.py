import subprocess
import sys


def test_a_build_can_start_its_scan_before_pandas_is_imported():
    code = "import sys, forcebody_meta.commands.build; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
