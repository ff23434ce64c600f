@echo off
rem Double-click this on Windows. It sets SparkUI up if need be, starts it, and opens it in the browser.
setlocal
set "SPARKUI_PYTHON=py -3"
%SPARKUI_PYTHON% -c "" >nul 2>nul || set "SPARKUI_PYTHON=python"
%SPARKUI_PYTHON% -c "" >nul 2>nul || goto no_python
%SPARKUI_PYTHON% "%~dp0scripts\launch.py" start app --open %*
if errorlevel 1 pause
exit /b

:no_python
echo SparkUI needs Python 3.11 or later. Install it from python.org, and double-click this again.
pause
exit /b 1
