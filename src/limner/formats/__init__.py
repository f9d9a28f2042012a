"""The field's landmark formats, one module each. Their conventions end here."""
