"""mlpie evolve."""

import argparse
import hashlib
import json
import tomllib
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import simulator
from mlpie.cli.flags import CORES, SEEDS, add_flags, check_flags, read_flags
from mlpie.control.analyses import ANALYSES
from mlpie.control.analyses.base import Measured
from mlpie.control.analyses.pictures import picture_of
from mlpie.control.bodies.fixed import Drawn
from mlpie.control.evaluation import warm_up
from mlpie.control.folder import FolderSearch, fingerprint_of
from mlpie.control.presets import grouped, parse_spec, read_spec
from mlpie.control.progress import run_shown
from mlpie.control.retests import RETESTS, conditions, entrants, retest
from mlpie.control.spec import Spec
from mlpie.control.tasks.gym.recipes import trusting
from mlpie.control.tasks.voxels.own_world import load_body
from mlpie.errors import InputError
from mlpie.loop import fixed_taste
from mlpie.options import Real
from mlpie.progress import say, waiting
from mlpie.search.limit import Limit
from mlpie.site.home import home_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("spec", nargs="?", type=Path, metavar="SPEC.toml", help="a spec of your own")
    what.add_argument("--preset", metavar="NAME", help="a spec that comes with ML-PIE")
    what.add_argument("--list", action="store_true", help="list the presets")
    add = parser.add_argument
    add("--seconds", type=float, metavar="S", help="stop after this much searching")
    add("--evaluations", type=int, metavar="N", help="the budget, in place of the spec's")
    add("--seed", type=int, default=0, metavar="N", help="chooses the course of the search")
    add("--taste", default="size", metavar="FILE", help=fixed_taste.HELP)
    add("--start", default="", metavar="FORMULAS", help="one for each output, between semicolons")
    add_flags(parser, Limit)
    add("--body", type=Path, metavar="FILE", help="an EvoGym robot (npz or JSON) as the body")
    add("--out", type=Path, metavar="FOLDER", help="where the checkpoint and the results go")
    add("--fresh", action="store_true", help="start again, and not from the checkpoint")
    add("--threads", type=int, metavar="N", help="the cores to use (default: all)")
    add("--transfer", action="store_true", help="then try other tasks and unseen terrain")
    add("--robustness", action="store_true", help="then try other physics, noise or delay")
    add("--sensors", action="store_true", help="then try with each sensor disabled")
    add("--analyse", action="store_true", help="then analyse the search and its best robot")
    add("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace) -> None:
    if args.list:
        for group, members in grouped().items():
            print(f"{group}:")
            for name, preset in members.items():
                print(f"  {name:26}{preset.title}. {preset.summary}")
        return
    check_flags(args, seconds=Real(1e-9, 1e9), seed=SEEDS, threads=CORES)
    with trusting(args.spec.parent) if args.spec else nullcontext():
        spec = _spec(args)
    if missing := spec.task.missing():
        raise InputError(missing)
    tests = [kind for kind in RETESTS if getattr(args, kind)]
    for kind in tests:
        if kind not in spec.task.retests:
            fitting = "voxel robots" if kind == "transfer" else "voxel robots and Gymnasium tasks"
            raise InputError(f"--{kind} is for {fitting}, and this task is not one.")
    folder = args.out or _own_folder(args, spec)
    limit = read_flags(args, Limit)
    search = FolderSearch(folder, spec, args.seed, args.fresh, args.taste, args.start, limit)
    with waiting("Starting the simulator"):
        warm_up(search.engine.spec, args.threads)
    run_shown(search, args.seconds)
    with waiting("Trying the result in fresh episodes"):
        result = search.report()
    if shortfall := limit.shortfall(result["best"]["search_reward"], "reward"):
        say(shortfall)
    for kind in tests:
        result[kind] = _retest(search, kind)
    if args.analyse:
        result["analyses"] = _analyse(search, args.seed)
    print(json.dumps(result) if args.json else _as_text(result))


def _spec(args: argparse.Namespace) -> Spec:
    if args.spec is None:
        spec = read_spec({"preset": args.preset})
    else:
        try:
            text = args.spec.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise InputError(f"Cannot read {args.spec}: {error}.") from error
        spec = parse_spec(text, args.spec.parent)
        if not tomllib.loads(text):  # Most likely it was not saved.
            raise InputError(f'{args.spec} sets nothing. It could begin with: preset = "biped"')
    if args.body:
        if "body" not in spec.task.options():
            raise InputError("--body is for voxel robots, and this task is not one.")
        try:
            body = Drawn.of(load_body(args.body))
        except simulator.InputError as error:
            raise InputError(f"{error}.") from error
        options = spec.to_json()
        spec = Spec.from_json(options | {"task": options["task"] | {"body": body}})
    return spec if args.evaluations is None else replace(spec, evaluations=args.evaluations)


def _own_folder(args: argparse.Namespace, spec: Spec) -> Path:
    """The same command finds the same folder, and no other command does."""
    more = [] if args.taste == "size" else [fixed_taste.identity_of(args.taste)]
    more += [each for each in (args.start, fingerprint_of(spec)) if each]
    digest = hashlib.sha256(json.dumps([spec.to_json(), args.seconds, *more]).encode()).hexdigest()
    name = args.preset or args.spec.stem
    return home_folder() / "evolve" / f"{name}-seed{args.seed}-{digest[:8]}"


def _retest(search: FolderSearch, kind: str) -> dict[str, dict[str, float]]:
    groups, results = entrants(search.engine), {}
    specs = conditions(search.engine.spec, kind)
    for number, (name, spec) in enumerate(specs.items(), 1):
        say(f"Testing {kind}, {number} of {len(specs)}: {name}")
        with waiting(f"Testing {name}"):
            results[name] = retest(spec, groups)
    search.write(f"{kind}.json", json.dumps(results).encode())
    return {
        name: {group: winner["reward"] for group, winner in winners.items()}
        for name, winners in results.items()
    }


def _analyse(search: FolderSearch, seed: int) -> dict[str, dict[str, Any]]:
    found = {}
    for name, analysis in ANALYSES.items():
        if analysis.fits(search.engine.spec):
            say(f"Analysing: {analysis.title}")
            with waiting(analysis.title):
                found[name] = analysis.measure(search.engine)
            if picture := picture_of(analysis, [Measured("", seed, found[name])]):
                search.write(f"{name}.png", picture)
    search.write("analyses.json", json.dumps(found).encode())
    return {
        name: {column: values[column] for column in ANALYSES[name].columns}
        for name, values in found.items()
    }


def _as_text(result: dict[str, Any]) -> str:
    best = result["best"]
    lines = ["  reward  size  controller"]
    for each in result["front"]:
        controller = "; ".join(each["formulas"]) or "(no formula; the size counts parameters)"
        lines.append(f"{each['reward']:8.2f}  {each['size']:4}  {controller}")
    lines += [
        "",
        f"Those are the rewards in the search, of {result['evaluations']:,} evaluations.",
        f"The shortest of the best earns {best['reward']:z.2f} ± {best['spread']:.2f} (mean and "
        f"standard deviation) in {best['episodes']} fresh episodes, and {best['worst']:z.2f} in "
        "the worst.",
        *(
            f"  {name} = {text}"
            for name, text in zip(best["outputs"], best["formulas"], strict=True)
        ),
    ]
    if changed := best.get("changed_physics"):
        kept = "" if changed["kept"] is None else f", which is {changed['kept']:z.0%} of its mean"
        lines.append(
            f"  With gravity and friction changed by {changed['by']:.0%}, it earns "
            f"{changed['reward']:z.2f}{kept}."
        )
    if "doubt" in best:
        lines.append(f"  {best['doubt']}")
    if "arrivals" in best:
        lines.append(f"  It reaches the goal in {best['arrivals']:.0%} of those episodes.")
    if best["in_use"] is not None and best["in_use"] < 1:
        lines.append(f"  {best['in_use']:.0%} of its graph or program is in use.")
    if best["body"]:
        lines += ["  " + " ".join(".#o-|"[code] for code in row) for row in best["body"]]
        lines.append("  (# rigid, o soft, - horizontal actuator, | vertical actuator)")
    if rows := result.get("trade_off"):
        lines += ["", "Reward against robustness. The list at the top gives each one's worst."]
        lines.append("   usual     worst  size  controller")
        lines += [
            f"{row['usual']:8.2f}  {row['worst']:8.2f}  {row['size']:4}  "
            + "; ".join(row["formulas"])
            for row in rows
        ]
    for kind, test in RETESTS.items():
        if table := result.get(kind):
            heading = f"Best reward {test.origin}"
            groups = next(iter(table.values()))
            lines += ["", f"{heading:22}" + "".join(f"{group:>12}" for group in groups)]
            for name, rewards in table.items():
                lines.append(f"{name:22}" + "".join(f"{each:12.2f}" for each in rewards.values()))
    for name, values in result.get("analyses", {}).items():
        analysis = ANALYSES[name]
        cells = zip(
            analysis.columns.values(), analysis.cells([Measured("", 0, values)]), strict=True
        )
        lines += ["", analysis.title, *(f"  {head:20}{cell:>12}" for (head, _), cell in cells)]
    if result["back_ends"]:
        lines += ["", f"Simulated on: {'; '.join(result['back_ends'])}"]
    return "\n".join([*lines, "", f"The policy and the results are in {result['folder']}"])
