"""A restore or salvage in words, for the terminal and the window alike."""

from collections.abc import Sequence

from retinatriage.models.library import model_ids
from retinatriage.records.backups.carrying import Losses, NewerChanges
from retinatriage.records.backups.restoring import RestoreReport
from retinatriage.words import counted

IDS_SHOWN = 20
UNREAD = "The current history has a key that was not given, so its records could not be compared or kept."
UNCOUNTED = "Check any merge, archiving or corrected ID since the last backup: damage to those cannot be counted."


def preview_lines(report: RestoreReport) -> list[str]:
    """Say what a restore would do."""
    lines = []
    if report.unread:
        lines.append(UNREAD)
    elif report.newer:
        lines.append(f"The backup lacks {_newer(report.newer)}. Restoring it alone would discard that.")
    else:
        lines.append("The backup holds every readable record of the history.")
    if report.changes_key:
        lines.append("The backup’s own passphrase or recovery key would take the place of today’s.")
    return lines + _erased(report)


def outcome_lines(report: RestoreReport) -> list[str]:
    """Say what a restore or salvage has done."""
    lines = []
    if report.unread:
        lines.append(UNREAD)
    elif report.newer:
        lines.append(f"{'Kept' if report.kept_newer else 'Discarded'} what the backup lacks: {_newer(report.newer)}.")
    if report.was_damaged and report.kept_newer:
        lines += _losses(report.losses)
    elif report.was_damaged:
        lines.append("Anything saved after this backup is lost if it was in the damaged part.")
    if report.changes_key:
        lines.append(
            "The history now opens with the backup’s own passphrase or recovery key, and no longer with the one in use"
            " until now. If anyone else may know it, change the passphrase."
        )
    return lines + _erased(report) + _settings(report)


def _settings(report: RestoreReport) -> list[str]:
    if not report.is_from_elsewhere:
        return []
    if not report.settings:
        return ["This backup holds no settings. Check the exam intervals, the units and the letterhead."]
    lines = [
        "The backup’s exam intervals, threshold, units and letterhead are in use, unless this computer had its own."
    ]
    if (model := report.settings.model) not in model_ids():
        lines.append(f"The model “{model}”, which is not installed here, was in use. Import it, and set its threshold.")
    return lines


def _newer(newer: NewerChanges) -> str:
    parts = [counted(count, f"{kind.replace('_', ' ')} record") for kind, count in newer.records.items()]
    if newer.other_changes:
        parts.append(counted(newer.other_changes, "other change"))
    what = ", ".join(parts) or "the identifiers"
    if not newer.patient_ids:
        return what
    return f"{what} of {counted(len(newer.patient_ids), 'patient')} ({_listed(newer.patient_ids)})"


def _losses(losses: Losses) -> list[str]:
    if losses.records is None:
        lines = ["Records saved after the last backup may be lost: the damage hides how many."]
    elif losses.records:
        lines = [f"Lost {counted(losses.records, 'record')}. Check these patients: {', '.join(losses.patient_ids)}."]
    else:
        lines = ["No record was lost."]
    lines.append(UNCOUNTED)
    if losses.renamed_ids:
        lines.append(f"Check the identifiers of these patients, which were damaged: {', '.join(losses.renamed_ids)}.")
    return lines


def _erased(report: RestoreReport) -> list[str]:
    if not report.erased_again:
        return []
    return [
        f"The backup holds {counted(report.erased_again, 'patient')} who had since been erased. The erasure stands."
    ]


def _listed(ids: Sequence[str]) -> str:
    shown = ", ".join(ids[:IDS_SHOWN])
    return f"{shown} and {len(ids) - IDS_SHOWN:,} more" if len(ids) > IDS_SHOWN else shown
