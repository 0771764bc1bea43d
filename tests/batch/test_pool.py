import shutil

import psutil
import pytest
from batch.stunts import Troubled
from support import EXAMPLES

from faketrace.batch.pool import Pool


def test_a_file_that_hangs_or_crashes_costs_one_row(tmp_path, scanner):
    names = ["first", "hangs", "crashes", "raises", "killed-once", "slow", "last"]
    paths = [shutil.copy(EXAMPLES / "grace_hopper.jpg", str(tmp_path / name)) for name in names]
    others = psutil.Process().children()
    with Pool(Troubled, 2, timeout_s=1.5) as pool:
        results = dict(zip(names, pool.scan_all(paths), strict=True))
    assert [result.path for result in results.values()] == paths
    for name, cause in (("hangs", "no progress"), ("crashes", "139"), ("raises", "ZeroDivision")):
        result = results.pop(name)
        assert (result.status, result.verdict) == ("error", "not_assessed")
        assert cause in result.error
    assert [*results.values()] == [scanner.scan(result.path) for result in results.values()]
    left = [p for p in psutil.Process().children() if p not in others]
    assert not [p for p in left if "spawn_main" in " ".join(p.cmdline())]


def test_an_interruption_first_gives_the_results_that_were_waiting_their_turn(tmp_path):
    paths = [str(tmp_path / name) for name in ("slow", "quick")]

    def interrupt(done, expected):
        if done == 4:
            raise KeyboardInterrupt

    with Pool(Troubled, 2, timeout_s=60) as pool:
        results = pool.scan_all(paths, interrupt)
        assert next(results).path == paths[1]
        with pytest.raises(KeyboardInterrupt):
            next(results)
