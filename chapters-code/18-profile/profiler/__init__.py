"""Finds what a program pays for IPC. `ipcbook profile` and this chapter both run it."""
