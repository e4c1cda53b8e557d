import os
import subprocess
import sys

import pytest

MODES = """
import ctypes, msvcrt
from ctypes.wintypes import DWORD, HANDLE
from minerisk.cli.console import without_quick_edit

console = open("CONIN$", "r+b", buffering=0)
handle, mode = HANDLE(msvcrt.get_osfhandle(console.fileno())), DWORD()

def show():
    assert ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(mode))
    print(hex(mode.value))

ctypes.windll.kernel32.SetConsoleMode(handle, 0xE7)
show()
with without_quick_edit():
    show()
show()
"""


@pytest.mark.skipif(os.name != "nt", reason="only Windows' console has QuickEdit")
def test_quick_edit_is_switched_off_and_on_again_though_the_input_is_a_pipe():
    command, own_console = [sys.executable, "-c", MODES], subprocess.CREATE_NO_WINDOW
    done = subprocess.run(command, input=b"", capture_output=True, creationflags=own_console)
    assert done.stdout.split() == [b"0xe7", b"0xa7", b"0xe7"], done.stderr
