"""The Prefect task that makes a viewer study."""

from syncdance.tasks.prefect_task import task
from syncdance.tasks.study import making

make_study = task(making.make_study)
