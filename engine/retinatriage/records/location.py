"""Folders in which a database is not safe: locks fail on a network, and syncing copies files half-written."""

import os
import re
import sys
from pathlib import Path, PurePath

from retinatriage.errors import RefusedError

_NETWORK_SYSTEMS = re.compile(
    r"nfs4?|cifs|smb(3|fs)|afpfs|afs|ncpfs|webdav|davfs|ceph|lustre|glusterfs|9p|vboxsf"
    r"|fuse\.(sshfs|rclone|s3fs|gcsfuse|glusterfs|ceph-fuse|gvfsd-fuse|kio-fuse|onedriver|google-drive-ocamlfuse)"
)
_SYNCED_NAMES = re.compile(
    r"(?i)(OneDrive|Dropbox)( - .+| \(.+\))?|.+ Dropbox|Google ?Drive|My Drive|Shared drives|iCloud ?Drive"
    r"|Mobile Documents|CloudStorage|Nextcloud|ownCloud|Box Sync|pCloud ?Drive|MEGAsync|SynologyDrive"
)
_SYNCED_MARKS = {".dropbox.cache": "Dropbox", ".stfolder": "Syncthing", ".tmp.drivedownload": "Google Drive"}
_ONEDRIVE_VARIABLES = ("OneDrive", "OneDriveCommercial", "OneDriveConsumer")


def refuse_unsafe(folder: Path) -> None:
    # Resolving follows links, and turns a mapped Windows drive into the share's own name.
    real = folder.resolve()
    if network := on_network(real):
        reason = f"is on a network ({network}), where file locks fail and a database gets damaged"
    elif service := synced_by(real):
        reason = f"is synced ({service}), which copies a database half-written and takes it off this computer"
    else:
        return
    raise RefusedError(
        f"The data folder {folder} {reason}. Set RETINATRIAGE_HOME to a folder on this computer's own disk."
        " Such a folder is fine as the second place for backups."
    )


def on_network(folder: PurePath) -> str | None:
    if re.match(r"(?i)\\\\(?![?.]\\(?!UNC))", folder.drive):
        return folder.drive
    if sys.platform == "win32":
        return None
    import psutil

    mounts = [mount for mount in psutil.disk_partitions(all=True) if folder.is_relative_to(mount.mountpoint)]
    # Of two mounts on one point, the later hides the earlier.
    nearest = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    return nearest.fstype if nearest and _NETWORK_SYSTEMS.fullmatch(nearest.fstype) else None


def synced_by(folder: Path) -> str | None:
    roots = {Path(root): "OneDrive" for name in _ONEDRIVE_VARIABLES if (root := os.environ.get(name))}
    for place in (folder, *folder.parents):
        marks = {place / mark: service for mark, service in _SYNCED_MARKS.items()}
        if place.name in ("Desktop", "Documents"):
            marks[place.parent / "Library/Mobile Documents/com~apple~CloudDocs" / place.name] = "iCloud"
        if _SYNCED_NAMES.fullmatch(place.name):
            return place.name
        if place.match("AppData/Roaming"):
            return "roaming profile"
        if service := roots.get(place) or next((marks[mark] for mark in marks if os.path.lexists(mark)), None):
            return service
    return None
