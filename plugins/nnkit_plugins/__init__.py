"""The built-in plugins. The host reaches them through entry points alone."""
