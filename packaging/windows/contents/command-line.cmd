@echo off
rem Opens a Command Prompt in the user's own folder, in which the minerisk command works.
set "PATH=%~dp0bin;%PATH%"
cd /d "%USERPROFILE%"
title minerisk
echo Try: minerisk demo      minerisk demo --lang zh      minerisk --help
"%ComSpec%" /k
