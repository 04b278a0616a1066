"""Turns a spec into cells, and finds every mistake that can be found without running one."""
