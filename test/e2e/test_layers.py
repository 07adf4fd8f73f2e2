"""test/layers.py finds each fault that is planted in a small source tree."""

import subprocess
from pathlib import Path

from support.case import Case

LAYERS = Path(__file__).resolve().parents[1] / "layers.py"


class Layers(Case):
    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def faults(self, *arguments):
        self.write("docs/architecture.md",
                   "| `common/base/` |\n| `common/map/` |\n| `server/low/` |\n| `server/` |\n")
        result = subprocess.run([LAYERS, "--source", self.folder, *arguments],
                                capture_output=True, text=True)
        self.assertEqual(result.returncode != 0, result.stderr != "")
        return result.stderr

    def build_circle(self, *names):
        for i, name in enumerate(names):
            after = (i + 1) % len(names)
            self.write(f"{name}.c", f"void f{after}(void);\nvoid f{i}(void) {{ f{after}(); }}\n")
            subprocess.run(["cc", "-c", f"{name}.c", "-o", f"{name}.o"], cwd=self.folder,
                           check=True)

    def test_includes(self):
        self.write("server/a.c", '#include "common/base/a.h"\n#include "server/low/a.h"\n')
        self.assertEqual(self.faults(), "")
        self.write("server/low/a.c", '#include "server/a.h"\n#include "common/map/a.h"\n')
        faults = self.faults()
        self.assertIn("a.c:1: server/low/ may not include server/a.h", faults)
        self.assertIn("a.c:2: common/map/a.h is private to the library", faults)

    def test_a_folder_may_have_40_files(self):
        for number in range(40):
            self.write(f"server/low/{number}.{'ch'[number % 2]}", "")
        self.write("server/a.c", "")
        self.assertEqual(self.faults(), "")
        self.write("server/low/a.h", "")
        self.assertIn("server/low/ has 41 C files and headers", self.faults())

    def test_the_files_of_one_folder_may_call_each_other(self):
        self.build_circle("server/a", "server/b", "server/c", "server/d")
        self.assertEqual(self.faults(self.folder), "")

    def test_a_symbol_from_a_later_folder(self):
        self.build_circle("server/a", "server/low/b")
        self.assertIn("server/low/ may not use f0 from server/a.c", self.faults(self.folder))
