"""Runs the publish job over and over, until its standard input is closed."""

import select
import sys

from pipelines.cli.workspace import terminal_workspace
from pipelines.config.home import Home
from pipelines.config.loading import load_settings
from pipelines.workflows.launcher import Launcher

home = Home.find()
launcher = Launcher(terminal_workspace(home, load_settings(home, None), None, verbose=False))
launcher.publish()
while not select.select([sys.stdin], [], [], 1)[0]:
    launcher.publish()
