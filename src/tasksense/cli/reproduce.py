"""The command that reproduces the two papers."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from tasksense.cli.estimator_options import Seed
from tasksense.cli.output import Output
from tasksense.cli.paths import protect_inputs


def reproduce(
    *,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FOLDER", help="Where the page and pictures go.")
    ],
    data: Annotated[
        Path | None,
        Option(
            metavar="FOLDER",
            help="A folder that holds Hopkins 155 and the cropped Yale B, unpacked or as .npz."
            " Without it, only the synthetic experiments run.",
        ),
    ] = None,
    splits: Annotated[
        int | None, Option(min=1, help="Random splits of the real data. [default: 10]")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="Few repeats and coarse grids.")] = False,
    jobs: Annotated[
        int | None, Option(min=1, max=256, help="Processes to use. [default: one a core]")
    ] = None,
    seed: Seed = 0,
    out: Output,
) -> None:
    """Make every figure and table of the two papers, with our values beside the published ones."""
    protect_inputs([output / "index.html"], ())
    import tasksense.reproduce as papers

    effort = papers.QUICK if quick else papers.FULL
    effort = replace(effort, n_splits=splits or effort.n_splits)
    with out.progress("Reproducing") as progress:
        made = papers.reproduce(
            output, data, effort=effort, seed=seed, n_jobs=jobs or -1, progress=progress
        )
    for exhibit in made.exhibits:
        if exhibit.table is not None and exhibit.figure is None:
            out.say(exhibit.title)
            out.table(exhibit.table.header, exhibit.table.rows)
            out.say()
    out.say("A star marks a published number outside the range of ours. The page says why.")
    for sentence in made.left_out:
        out.say(f"Left out: {sentence} See --data.")
    out.say(f"Wrote {made.page} and {len(made.exhibits)} pictures.")
    exhibits = {
        exhibit.name: {
            "title": exhibit.title,
            "table": exhibit.table,
            "differences": exhibit.differences,
        }
        for exhibit in made.exhibits
    }
    out.result({"page": made.page, "exhibits": exhibits, "left_out": made.left_out})
