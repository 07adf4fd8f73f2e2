"""The ways in which editors and people save what is meant to be the same file."""


def _each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines()).encode()


# Each turns a file's text into bytes.
SPELLINGS = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "a byte order mark": lambda text: text.encode("utf-8-sig"),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "trailing blanks": _each_line(lambda line: line + " \t "),
    "indentation": _each_line(lambda line: "   " + line),
    "tabs": _each_line(lambda line: line.replace("  ", "\t").replace(" ", "\t")),
    "blank lines": _each_line(lambda line: line + "\n"),
    "comments": _each_line(lambda line: "# a remark: end\n" + line),
    "a comment in UTF-8": lambda text: (text + "# café\n").encode(),
    "a comment in Latin-1": lambda text: (text + "# café\n").encode("latin-1"),
}

UTF_16 = ("utf-16", "utf-16-le", "utf-16-be")
