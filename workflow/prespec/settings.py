"""How to run a study. Nothing here can change a number."""

import os
from pathlib import Path
from typing import Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from prespec.errors import Refusal

PLANS = "analysis_plans"


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    cores: int | None = Field(None, ge=1)
    formats: tuple[Literal["html", "pdf", "docx"], ...] = ("html", "pdf", "docx")
    paper: Literal["letter", "a4"] = "letter"
    logo: Path | None = None
    templates: Path | None = None
    block_size: int = Field(100, ge=1)

    @property
    def usable_cores(self) -> int:
        return self.cores or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def study_folder(plan_path: Path) -> Path:
    """The folder that holds config/ and reports/: the one above analysis_plans/, or else the plan's own."""
    folder = plan_path.absolute().parent.resolve()
    return folder.parent if folder.name == PLANS else folder


def plans_of(study: Path) -> list[Path]:
    plans = sorted(path for path in (study / PLANS).glob("[!.]*") if path.suffix.lower() in (".yaml", ".yml"))
    if not plans:
        raise Refusal(f"There is no plan in {study / PLANS}. Make a study with `prespec init`, and work in its folder.")
    return plans


def load_settings(study: Path) -> Settings:
    path = study / "config" / "config.yaml"
    try:
        settings = Settings.model_validate(yaml.safe_load(path.read_bytes()) or {}) if path.exists() else Settings()
    except yaml.YAMLError as error:
        raise Refusal(f"{path} is not valid YAML: {error}") from None
    except ValidationError as error:
        found = "".join(f"\n  {'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        raise Refusal(f"{path} has mistakes:{found}\nIts keys are {', '.join(Settings.model_fields)}.") from None
    logo = settings.logo and study / settings.logo
    if logo and not logo.is_file():
        raise Refusal(f"{path} names the logo {settings.logo}, but {logo} is not a file. Correct or remove `logo`.")
    templates = study / (settings.templates or "reports/templates")
    return settings.model_copy(update={"logo": logo, "templates": templates if templates.is_dir() else None})
