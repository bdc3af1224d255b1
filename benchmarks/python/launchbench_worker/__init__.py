"""The process that measures one path beside the driver.

It uses the standard library only, so that it runs in any interpreter that holds a binding.
"""
