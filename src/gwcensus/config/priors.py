"""How a hyper-prior is written."""

from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    Discriminator,
    Field,
    PositiveFloat,
    Tag,
    TypeAdapter,
    field_validator,
    model_validator,
)

from gwcensus.config.base import Settings


class Distribution(Settings):
    """The prior of a free parameter: exactly one of these keys."""

    uniform: tuple[Any, Any] | None = None
    """`[low, high]`. Either may be the name of another parameter."""
    log_uniform: tuple[PositiveFloat, PositiveFloat] | None = None
    """`[low, high]`."""
    truncated_normal: tuple[float, PositiveFloat, float, float] | None = None
    """`[mean, sd, low, high]`."""
    dirichlet: Annotated[tuple[PositiveFloat, ...], Field(min_length=2)] | None = None
    """Concentrations, under a key that lists all shares but the last: `lam_0, lam_1`."""

    @field_validator("uniform")
    @classmethod
    def _numbers_or_names(cls, bounds: Any) -> Any:
        number = TypeAdapter(Annotated[float, Field(allow_inf_nan=False)]).validate_python
        return bounds and tuple(
            b if str(b).isidentifier() and isinstance(b, str) else number(b) for b in bounds
        )

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise ValueError(
                f"give a number, or exactly one of {', '.join(type(self).model_fields)}"
            )
        if values := self.uniform or self.log_uniform or self.truncated_normal:
            low, high = values[-2:]
            if not isinstance(low, str) and not isinstance(high, str) and low >= high:
                raise ValueError(
                    f"the lower bound {low:g} must be below the upper bound {high:g}. "
                    "To fix a parameter, give one number"
                )
        return self


def _kind(value: Any) -> str | None:
    if value is None or isinstance(value, bool | list):
        return None
    return "<distribution>" if isinstance(value, dict | Distribution) else "<number>"


PriorSetting = Annotated[
    Annotated[float, Tag("<number>")] | Annotated[Distribution, Tag("<distribution>")],
    Discriminator(
        _kind,
        custom_error_type="prior",
        custom_error_message="write a number, or a distribution such as {uniform: [0, 1]}",
    ),
]


def _match_keys(priors: dict[str, Any]) -> dict[str, Any]:
    """Refuse a key of `priors` that names more or fewer parameters than its distribution has."""
    for key, prior in priors.items():
        shares = getattr(prior, "dirichlet", None)
        if len(key.split(",")) != (len(shares) - 1 if shares else 1):
            raise ValueError(
                f"'{key}': a key names one parameter, or for a Dirichlet prior one fewer than it "
                "has concentrations"
            )
    return priors


Priors = Annotated[dict[str, PriorSetting], AfterValidator(_match_keys)]


def parse_priors(priors: dict[str, Any]) -> dict[str, float | Distribution]:
    return TypeAdapter(Priors).validate_python(priors)
