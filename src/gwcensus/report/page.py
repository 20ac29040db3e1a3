"""Fill the report's template."""

import base64
import io
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image

from gwcensus.files import write_text
from gwcensus.report import contrasts, headlines, tables
from gwcensus.report.console import grouped
from gwcensus.report.figures.gallery import CAPTIONS, gallery
from gwcensus.report.latex import to_latex
from gwcensus.results.format import by_credit
from gwcensus.results.labels import label
from gwcensus.results.result import Result


def write_report(results: Sequence[Result], folder: Path) -> None:
    """Write report.html and tables.tex in `results/`, where the figures must already be."""
    notice, summaries = results[0].notice, [each.summary for each in results]
    listed = [(table, to_latex(table, notice)) for table in tables.tables(results)]
    write_text(folder / "tables.tex", "\n".join(latex for _, latex in listed))

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=tables.number,
        spread=tables.spread,
        symbol=tables.symbol,
        label=label,
        prior=_prior,
        words=_words,
    )
    plots, main = gallery(results), contrasts.fullest(results)
    featured = contrasts.featured(results)
    page = environment.get_template("report.html").render(
        results=results,
        main=main,
        notice=notice,
        headlines=headlines.headlines(main),
        contrasts=[headlines.contrast(*pair) for pair in contrasts.pairs(results)],
        warnings=grouped(summaries, "warnings"),
        notes=grouped(summaries, "notes"),
        tables=listed,
        plots=plots,
        captions=CAPTIONS,
        embed=partial(_embed, folder / "figures"),
        featured=featured,
        credits=by_credit({name: each.about["events"][name] for name, each in featured.items()}),
        priors=list(dict.fromkeys(name for each in results for name in each.about["priors"])),
    )
    write_text(folder / "report.html", page)


def _embed(figures: Path, name: str) -> dict[str, Any]:
    """An image's attributes. With a palette, a figure looks the same at a third of the size."""
    with Image.open(figures / f"{name}.png") as file:
        image = file.convert("RGB")
    width, height = (round(side * 0.8) for side in image.size)
    image = image.quantize(256, Image.Quantize.FASTOCTREE)
    image.putpalette(
        [255 if value > 252 else value for value in image.getpalette() or ()]
    )  # white stays white
    image.save(png := io.BytesIO(), "png")
    data = base64.b64encode(png.getvalue()).decode()
    return {"src": f"data:image/png;base64,{data}", "width": width, "height": height}


def _prior(prior: Any) -> str:
    if not isinstance(prior, dict):
        return f"fixed at {prior:g}"
    [(kind, values)] = prior.items()
    return f"{kind.replace('_', ' ')} ({_words(values)})"


def _words(value: Any) -> str:
    """Any settings or provenance, as one line."""
    if isinstance(value, dict):
        shown = {key.replace("_", " "): _words(each) for key, each in value.items()}
        return "; ".join(f"{key}: {text}" for key, text in shown.items() if text)
    if isinstance(value, list):
        return ", ".join(
            f"({_words(each)})" if isinstance(each, dict) else _words(each) for each in value
        )
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:.4g}"
    return value or ""
