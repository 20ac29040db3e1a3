"""Work out what follows from one analysis's hyper-posterior, and write its result files."""

import hashlib
import json
from importlib.metadata import version
from typing import Any

import numpy as np

from gwcensus.config.project import SourceClass
from gwcensus.pipeline import layout
from gwcensus.pipeline.analysis import Analysis
from gwcensus.pipeline.job import Job
from gwcensus.pipeline.notes import notes
from gwcensus.results.store import write_results
from gwcensus.samplers.nested import Posterior
from gwcensus.seeds import derive_seed
from gwcensus.sources.cosmology import Cosmology
from gwcensus.updates.draws import Universe
from gwcensus.updates.findings import find


def run(job: Job) -> None:
    settings, analysis = job.settings, Analysis.of(job)
    posterior = Posterior.load(job.input("sample", job.stamp.name))
    refits = {
        event: Posterior.load(job.input("sample", name)).values
        for event, name in settings["refits"].items()
    }
    universe = Universe(Cosmology.load(job.input("cosmology")), settings["max_redshift"])
    classes = {
        name: SourceClass.model_validate(each)
        for name, each in job.located(settings["classes"]).items()
    }
    live_time = analysis.likelihood.selection.info.get("live_time")
    rng = np.random.default_rng(derive_seed(settings["seed"], "update"))
    threshold = analysis.settings.snr_threshold
    simulated = (analysis.injections, threshold) if threshold else None
    findings = find(
        analysis.likelihood, posterior.values, refits, universe, classes, live_time, rng, simulated
    )
    write_results(job.output.parent, findings, posterior, _about(job, analysis, universe))


def _about(job: Job, analysis: Analysis, universe: Universe) -> dict[str, Any]:
    """The analysis's assumptions and provenance, as plain data."""
    settings, likelihood = job.settings, analysis.likelihood
    prior, selection = likelihood.prior, likelihood.selection
    # The paper's released files hold no credit, but the summaries fitted to them do.
    known = [json.loads(path.read_bytes())["info"] for path in layout.SUMMARIES.glob("*.json")]
    credits = {each["sha256"]: each["credit"] for each in known}
    return {
        "analysis": job.stamp.name,
        "settings": settings["analysis"],
        "models": {kind: model.name for kind, model in vars(prior.population).items()},
        "priors": {
            name: each
            if isinstance(each, float)
            else each.model_dump(mode="json", exclude_none=True)
            for name, each in sorted(prior.settings.items())
        },
        "fixed": dict(sorted(prior.fixed.items())),
        **{key: settings[key] for key in ("seed", "max_redshift", "samples")},
        "cosmology": universe.cosmology.name,
        "events": {
            name: s.info
            | settings["rows"][name]
            | {"samples": s.drawn, "credit": s.info["credit"] or credits.get(s.info["sha256"])}
            for name, s in likelihood.events.items()
        },
        "selection": selection.info | {"name": analysis.settings.selection, "used": len(selection)},
        "versions": job.stamp.code
        | {"gwcensus": version("gwcensus"), "code": job.stamp.code["gwcensus"]},
        "data": _data(job),
        "notes": list(notes(analysis)),
    }


def _data(job: Job) -> dict[str, str]:
    """Digests of what must be equal for two evidences to be compared."""
    analysis, needs = job.settings["analysis"], job.stamp.needs
    parts = {
        "events": needs["reweight"],
        "p_astro": job.settings["p_astro"],
        "reference population": analysis["reference"] or "flat",
        "selection": [
            *needs["selection"].values(),
            analysis["snr_threshold"],
            job.settings["max_redshift"],
        ],
        "rate prior": analysis["rate_prior"],
    }
    return {
        name: hashlib.sha256(json.dumps(part).encode()).hexdigest()[:12]
        for name, part in parts.items()
    }
