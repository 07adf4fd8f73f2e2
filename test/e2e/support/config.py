"""Reading a config file that is laid out as the shipped one is."""

import re


def keys_in(text):
    """The full name of each key that has a value."""
    keys, sections = [], []
    for indent, name, value in re.findall(r"^( *)(\w+): *([^#\s]*)", text, re.M):
        sections[len(indent) // 2:] = [name]
        if value:
            keys.append(".".join(sections))
    return keys
