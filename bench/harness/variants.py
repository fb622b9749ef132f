"""How much the spelling of a computation changes its speed."""

from dataclasses import dataclass, replace

from .arguments import Arguments, save, scratch
from .cases import Case
from .measure import median_round
from .paths import BENCH
from .section import Settings, Table, milliseconds, times
from .variant_list import VARIANTS, OddSize, Variant
from .weft import Job
from .yardsticks import yardstick

TARGET = 1.3
MOST_RUNS = 3


@dataclass(frozen=True)
class Entrant:
    name: str
    spelling: str
    job: Job
    work: float = 1  # relative to the base's
    width: int = 1


def name_of(case: Case, variant: Variant | OddSize) -> str:
    return f"{case.program}_{variant.suffix if isinstance(variant, Variant) else 'odd'}"


def resized(case: Case, variant: OddSize, base: Job) -> Entrant:
    odd = case.sized(case.n * 1001 // 1024 | 1)
    arguments = odd.arguments()
    job = replace(base, inputs=save(arguments, base.folder))
    wanted = variant.reference(*arguments) if variant.reference else yardstick(case.program, arguments)()
    job.check(wanted, case.tolerance)
    return Entrant(name_of(case, variant), f"n = {odd.n:,}", job, work=odd.work / case.work)


def checked_entrants(
    case: Case, arguments: Arguments, variants: list[Variant | OddSize], base: Job, table: Table
) -> list[Entrant]:
    wanted = yardstick(case.program, arguments)()
    entrants = []
    for variant in variants:
        name = name_of(case, variant)
        with table.attempt(name):
            if isinstance(variant, OddSize):
                entrants.append(resized(case, variant, base))
                continue
            inputs = save(variant.adapt(arguments), base.folder) if variant.adapt else base.inputs
            job = replace(base, source=(BENCH / "variants.weft", name), inputs=inputs)
            job.check(wanted, case.tolerance)
            entrants.append(Entrant(name, variant.spelling, job, width=variant.width))
    return entrants


def compare(case: Case, variants: list[Variant | OddSize], settings: Settings, table: Table) -> dict[str, float]:
    """Returns each variant's time for an operation on a byte, relative to the base's."""
    runs = min(settings.runs, MOST_RUNS)
    arguments = case.arguments()
    with scratch() as folder:
        base = Job.of(settings.weft, case, arguments, folder)
        entrants = checked_entrants(case, arguments, variants, base, table)
        # The machine's speed drifts from second to second, so the base is timed again beside each variant.
        rounds = [
            [(base.time(runs).seconds, entrant.job.time(runs).seconds) for entrant in entrants]
            for _ in range(2 * settings.rounds - 1)
        ]

    costs = {}
    for entrant, pairs in zip(entrants, zip(*rounds)):
        base_seconds, seconds = median_round(list(pairs))
        cost = seconds / base_seconds / entrant.work
        costs[entrant.name] = cost / entrant.width
        per_byte = times(cost / entrant.width) if entrant.width > 1 else ""
        table.add(
            entrant.name, entrant.spelling, milliseconds(base_seconds), milliseconds(seconds), times(cost), per_byte
        )
    return costs


def run(settings: Settings) -> Table:
    headings = ["Variant", "Spelling", "Base", "Time", "Per operation", "Per byte of vector"]
    table = Table("variants", headings, text_columns=2)
    costs: dict[str, float] = {}
    for name, variants in VARIANTS.items():
        case = settings.case(name)
        if chosen := [
            variant for variant in variants if settings.picks(name) or settings.picks(name_of(case, variant))
        ]:
            with table.attempt(name):
                costs |= compare(case, chosen, settings, table)
    if costs:
        slow = [name for name, cost in costs.items() if cost > TARGET]
        within = len(costs) - len(slow)
        table.note(f"{within} of {len(costs)} are within {TARGET}x of their base, counting wider types per byte.")
        if slow:
            table.note(f"The others are {', '.join(slow)}.")
    return table
