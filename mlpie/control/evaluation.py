"""Evaluation as a pure function from JSON to JSON, so that any worker can do any part of it."""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import Any, NotRequired, TypedDict

import numpy as np

from mlpie.control.descriptors import DESCRIPTORS
from mlpie.control.solution import Solution, spec_of
from mlpie.control.spec import Spec
from mlpie.control.tasks.base import Agent, AgentTrial, Purpose
from mlpie.formula.tree import shown_to_json
from mlpie.search.algorithms.population import Member
from mlpie.search.genomes.base import Genes

PACK = 16  # The simulator runs this many robots for the price of a few.
MEASURE_DIGITS = 6
OBSERVED_ROWS = 200
BACK_END = "back_end"


class TrialBatch(TypedDict):
    spec: dict[str, Any]
    seed: int
    share: float  # Below 1 for a brief trial. In practice, the number of episodes.
    genes: list[Genes]
    purpose: NotRequired[Purpose]  # A trial, if it is left out.


Outcome = dict[str, Any]  # The fields of a Member but for its genes, and any BACK_END.
Evaluate = Callable[[TrialBatch], list[Outcome]]


def evaluate(batch: TrialBatch) -> list[Outcome]:
    """An outcome for each of the genes, which does not depend on the rest of the batch."""
    spec = spec_of(batch["spec"])
    agents = [Solution(spec, genes).agent for genes in batch["genes"]]
    where = {BACK_END: back_end.label} if (back_end := spec.back_end()) else {}
    trials, measures = _trials(spec, agents, batch)
    outcomes = []
    for index, (genes, agent, trial) in enumerate(zip(batch["genes"], agents, trials, strict=True)):
        formulas = shown_to_json(agent.controller.formulas)
        acts = json.dumps([formulas or genes["brain"], spec.task.identify_body(agent.body)])
        outcomes.append(
            {
                "reward": trial.reward,
                "size": agent.controller.size,
                "key": hashlib.blake2b(acts.encode(), digest_size=8).hexdigest(),
                "formulas": formulas,
                "measures": {name: rows[index].tolist() for name, rows in measures.items()},
                "stages": list(trial.stages),
                "usual": list(trial.usual),
                **where,
            }
        )
    return outcomes


def _trials(
    spec: Spec, agents: list[Agent], batch: TrialBatch
) -> tuple[list[AgentTrial], dict[str, Any]]:
    """With the measures by name, each with a row for each agent."""
    task, seed, share = spec.task, batch["seed"], batch["share"]
    if batch.get("purpose") == "practice":
        return list(map(AgentTrial, task.practise(agents, seed, round(share)))), {}
    if batch.get("purpose") == "observation":
        seen = [np.nan_to_num(task.observed(agent, seed), posinf=0, neginf=0) for agent in agents]
        rows = [np.random.default_rng(seed).permutation(each)[:OBSERVED_ROWS] for each in seen]
        return [AgentTrial(0.0)] * len(agents), {
            "inputs": [each.ravel() for each in rows],
            "decisions": np.array([[len(each)] for each in seen]),
        }
    trials = task.evaluate(agents, seed, share)
    return trials, {
        name: np.round(np.asarray(DESCRIPTORS[name].measure(agents, trials)), MEASURE_DIGITS)
        for name in spec.algorithm.descriptors
    }


def seconds_of(batch: TrialBatch) -> float:
    """Roughly its CPU time."""
    spec, share = spec_of(batch["spec"]), batch["share"]
    trial = batch.get("purpose", "trial") == "trial"
    return len(batch["genes"]) * (
        spec.seconds(share) if trial else share * spec.task.episode_seconds
    )


def warm_up(spec: Spec, threads: int | None) -> None:
    """Load and compile all that a search needs. Some brains have a kernel of their own."""
    spec.task.warm_up(threads)
    tried(evaluate, spec, [spec.genome.create(np.random.default_rng(0))], seed=0, share=0.01)


def split(batch: TrialBatch, parts: int) -> list[TrialBatch]:
    """At most ``parts`` batches of whole packs, whose outcomes in turn are those of ``batch``."""
    genes, pack = batch["genes"], spec_of(batch["spec"]).task.pack
    size = pack * -(-len(genes) // (pack * parts))
    return [{**batch, "genes": genes[at : at + size]} for at in range(0, len(genes), size)]


def tried(
    evaluate: Evaluate,
    spec: Spec,
    genes: Sequence[Genes],
    seed: int,
    share: float = 1.0,
    purpose: Purpose = "trial",
) -> list[Member]:
    batch = TrialBatch(
        spec=spec.to_json(), seed=seed, share=share, genes=list(genes), purpose=purpose
    )
    outcomes = evaluate(batch)
    return [
        Member(each, **{name: value for name, value in outcome.items() if name != BACK_END})
        for each, outcome in zip(genes, outcomes, strict=True)
    ]
