"""The manual, the man pages and the completion name all that the program has."""

import re
import subprocess

from support.case import Case
from support.program import SOURCE


def read(*patterns):
    return "".join(file.read_text() for pattern in patterns for file in SOURCE.glob(pattern))


def names_in_table(file, table):
    """The first string of each row of a table in C."""
    rows = re.search(rf"\b{table}\[\] = {{(.*?)\n}};", read(file), re.DOTALL)[1]
    return re.findall(r'{"([^"]+)",', rows)


def exists(page, link):
    name, _, anchor = link.partition("#")
    file = page.parent / name if name else page
    return file.exists() and (not anchor or anchor in (
        re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
        for heading in re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)))


class Docs(Case):
    def assert_all_in(self, files, pattern, names):
        self.assertTrue(names)
        text = read(files)
        missing = [name for name in names
                   if not re.search(pattern.format(re.escape(name)), text, re.MULTILINE)]
        self.assertFalse(missing, f"these are missing from {files}")

    def subcommands(self):
        return re.findall(r"^  (\w+(?: \w+)?)  ", self.firebreak("--help").stdout, re.MULTILINE)

    def test_every_link_leads_somewhere(self):
        folders = ("docs", "common", "server", "test")
        pages = [*SOURCE.glob("*.md"), *(p for f in folders for p in SOURCE.glob(f"{f}/**/*.md"))]
        links = [(page, link) for page in pages
                 for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text())]
        self.assertGreater(len(links), 100)
        self.assertEqual([(page.name, link) for page, link in links if not exists(page, link)], [])

    def test_the_manual_is_short(self):
        self.assertLess(len(read("README.md", "docs/*.md").split()), 22000)

    def test_every_config_key(self):
        keys = names_in_table("server/config/config.c", "keys")
        keys += re.findall(r'\{"([\w.]+)",', read("common/base/config_table.h"))
        self.assertIn("allocator.backend", keys)
        self.assert_all_in("docs/configuration.md", r"^\| [^|]*`{}`", keys)
        self.assert_all_in("docs/man/firebreak.yaml.5.in", r"^\.T[PQ]\n\.BR? {}( |$)", keys)

    def test_every_game_command(self):
        for table in ("commands", "directions"):
            self.assert_all_in("docs/[op]*ing.md", r"^\| [^|]*`{}[ `]",
                               names_in_table("server/commands/command.c", table))

    def test_every_function_that_the_architecture_traces(self):
        places = re.findall(r"`(\w+)\(\)`\s+in\s+`([\w/]+\.c)`", read("docs/architecture.md"))
        self.assertGreater(len(places), 30)
        for function, file in places:
            self.assert_all_in(file, r"^\w.*\b{}\([^;]*\)\n{{", [function])

    def test_every_subcommand(self):
        self.assert_all_in("docs/*.md", r"(firebreak |`){}\b", self.subcommands())
        self.assert_all_in("docs/man/firebreak.1.in", r'^\.TP\n\.BI? "?{}\b',
                           self.subcommands())

    def test_every_subcommand_is_completed(self):
        script = ('. "$0"; COMP_WORDS=(firebreak "$@" ""); COMP_CWORD=$(($# + 1)); '
                  '_firebreak firebreak; echo "${COMPREPLY[*]}"')
        for subcommand in self.subcommands():
            *group, last = subcommand.split()
            offered = subprocess.check_output(
                ["bash", "-c", script, SOURCE / "server/cli/completion.bash", *group], text=True)
            self.assertIn(last, offered.split())
