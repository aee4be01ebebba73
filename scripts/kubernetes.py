"""A real kube-apiserver on loopback, with no node: it can judge manifests, and runs nothing."""

import json
import os
import secrets
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scripts.servers import HOST, Server, free_port
from scripts.tools import program


class ApiServer(Server):
    def __init__(self, folder: Path, etcd: Server) -> None:
        super().__init__(folder, None)
        key, tokens, token = folder / "key.pem", folder / "tokens.csv", secrets.token_hex()
        subprocess.run([program("openssl"), "genrsa", "-out", key, "2048"], check=True)
        tokens.write_text(f"{token},test,test,system:masters\n")
        self.command = [
            program("kube-apiserver"),
            f"--etcd-servers=http://{etcd.address}",
            f"--bind-address={HOST}",
            f"--advertise-address={HOST}",
            f"--secure-port={self.port}",
            f"--cert-dir={folder}",
            f"--token-auth-file={tokens}",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            "--service-account-issuer=test",
            "--service-cluster-ip-range=10.0.0.0/24",
            "--endpoint-reconciler-type=none",
            "--authorization-mode=RBAC",
        ]
        cluster = {"server": f"https://{self.address}", "certificate-authority": "apiserver.crt"}
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        (folder / "kubeconfig").write_text(json.dumps(config))

    def kubectl(self, *arguments: str | Path, given: str = "") -> subprocess.CompletedProcess[str]:
        """With an environment of its own, so that it can never find the user's cluster."""
        environment = {"KUBECONFIG": str(self.folder / "kubeconfig"), "HOME": str(self.folder)}
        return subprocess.run(
            [program("kubectl"), *arguments],
            input=given,
            env=environment | {"PATH": os.environ["PATH"]},
            capture_output=True,
            text=True,
        )

    def is_up(self) -> bool:
        return super().is_up() and self.kubectl("get", "--raw", "/readyz").returncode == 0


@contextmanager
def api_server(folder: Path) -> Iterator[ApiServer]:
    etcd, peers = Server(folder / "etcd", None), f"http://{HOST}:{free_port()}"
    etcd.command = [
        program("etcd"),
        f"--data-dir={etcd.folder / 'data'}",
        f"--listen-client-urls=http://{etcd.address}",
        f"--advertise-client-urls=http://{etcd.address}",
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=default={peers}",
    ]
    with etcd, ApiServer(folder / "kube-apiserver", etcd) as server:
        yield server
