"""Coverage-guided fuzzing of built-in adapters. It needs  pip install atheris.

    python tests/endurance/fuzz.py ADAPTER[,ADAPTER]... FOLDER [--store] [-max_total_time=600]...

FOLDER keeps the corpus, for the next run, and an input for each kind of fault. `--store` goes on to
write a store, which is ten times slower. A hang or 2 GB of memory ends the run.
"""

import sys
import tempfile
import traceback
import warnings
from contextlib import suppress
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))


def main(names, folder, *options):
    with atheris.instrument_imports(include=["fusion_adapters", "fusion_core.tables"]):
        import fusion_core as fc
        from adapters.any_bytes import check_reading, check_storing
        from adapters.specimens import specimens

        adapters = [fc.Registry().adapters[name] for name in names.split(",")]
        scratch = tempfile.TemporaryDirectory()
        path, corpus = Path(scratch.name, "recording"), Path(folder, names)
        corpus.mkdir(parents=True, exist_ok=True)
        for number, adapter in enumerate(adapters):
            for copy, content in enumerate(specimens(adapter.name)):
                (corpus / f"{adapter.name}-{copy}").write_bytes(content + bytes([number]))
                path.write_bytes(content)
                with suppress(fc.InputError):
                    list(adapter().read(path))  # so that what it imports late is instrumented too

    def trial(given):
        """The last byte chooses the adapter."""
        adapter, content = adapters[sum(given[-1:]) % len(adapters)], given[:-1]
        path.write_bytes(content)
        try:
            (check_storing if "--store" in options else check_reading)(adapter, path)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            place = [each for each in frames if "site-packages" not in each.filename][-1]
            kind = (
                f"{adapter.name}-{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}"
            )
            if not (kept := Path(folder, kind)).exists():
                kept.write_bytes(content)
                print(f"FAULT {kept}: {error}"[:300], flush=True)

    warnings.simplefilter("ignore")
    limits = ["-timeout=60", "-rss_limit_mb=2048", f"-artifact_prefix={corpus}-"]
    atheris.Setup([sys.argv[0], str(corpus), *limits, *options], trial)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
