"""The formats of WeChat itself and of its exporters."""
