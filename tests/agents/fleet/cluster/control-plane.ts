// A real etcd, API server and Job controller, and a stand-in for the node, which runs each Pod as a process.
import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { GOAL, until } from "../../../support/sandbox.ts";

const SERVER = "https://127.0.0.1:6443";
const ETCD = "http://127.0.0.1:2379";
export const NAMESPACE = "goals";

export class ControlPlane {
  servers = [];

  constructor(box) {
    this.box = box;
    this.folder = join(box.base, "cluster");
  }

  /** Writes a kubeconfig for this cluster alone, and gives its path. */
  kubeconfig(user, token) {
    const file = join(this.folder, `${user}.json`);
    const cluster = { server: SERVER, "certificate-authority": join(this.folder, "server.crt") };
    fs.writeFileSync(
      file,
      JSON.stringify({
        apiVersion: "v1",
        kind: "Config",
        clusters: [{ name: "test", cluster }],
        users: [{ name: user, user: { token } }],
        contexts: [{ name: "test", context: { cluster: "test", user, namespace: NAMESPACE } }],
        "current-context": "test",
      }),
    );
    return file;
  }

  ask(args, stdin) {
    return this.box.start("kubectl", args, { env: { KUBECONFIG: this.admin }, stdin }).done;
  }

  async kubectl(...args) {
    const { code, stdout, stderr } = await this.ask(args);
    assert.equal(code, 0, stderr);
    return stdout;
  }

  list = async (kind) => JSON.parse(await this.kubectl("get", kind, "-o", "json")).items;

  serve(program, flags) {
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    const options = {
      args,
      cwd: this.folder,
      clearEnv: true,
      env: this.box.env,
      stdout: "null",
      stderr: "null",
    };
    this.servers.push(new Deno.Command(program, options).spawn());
  }

  async start() {
    assert.ok(
      Deno.networkInterfaces().every(({ name }) => name === "lo"),
      "Run .ci/long/cluster, which gives these servers a network of their own",
    );
    fs.mkdirSync(this.folder);
    const token = crypto.randomUUID();
    await this.box.sh(
      `openssl req -x509 -newkey rsa:2048 -nodes -keyout server.key -out server.crt -subj /CN=test \\
        -addext subjectAltName=IP:127.0.0.1
      openssl genrsa -out accounts.key 2048
      echo ${token},admin,1,system:masters > tokens.csv`,
      { cwd: "../cluster" },
    );
    this.admin = this.kubeconfig("admin", token);
    this.serve("etcd", {
      "data-dir": "etcd",
      "listen-client-urls": ETCD,
      "advertise-client-urls": ETCD,
      "listen-peer-urls": "http://127.0.0.1:2380",
    });
    this.serve("kube-apiserver", {
      "etcd-servers": ETCD,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "secure-port": 6443,
      "endpoint-reconciler-type": "none",
      "tls-cert-file": "server.crt",
      "tls-private-key-file": "server.key",
      "token-auth-file": "tokens.csv",
      "authorization-mode": "RBAC",
      "anonymous-auth": false,
      "service-account-issuer": SERVER,
      "service-account-key-file": "accounts.key",
      "service-account-signing-key-file": "accounts.key",
    });
    await until(async () => (await pause(500), await this.ask(["get", "--raw", "/readyz"])).code === 0);
    this.serve("kube-controller-manager", {
      kubeconfig: this.admin,
      "leader-elect": false,
      "secure-port": 0,
      controllers: "job,serviceaccount,garbagecollector,ttl-after-finished",
    });
    await this.kubectl("create", "namespace", NAMESPACE);
    // The cluster itself then refuses any Pod that could run as root.
    await this.kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=restricted");
    await until(async () =>
      (await pause(200), await this.ask(["get", "serviceaccount", "default"])).code === 0
    );
  }

  async stop() {
    for (const server of this.servers) server.kill("SIGKILL");
    await Promise.all(this.servers.map(({ status }) => status));
  }
}

const pause = (ms) => new Promise((done) => setTimeout(done, ms));

/** What a node makes of an argument: `$$` is `$`, and `$(NAME)` is that variable, if there is one. */
export function expand(argument, env) {
  return argument.replace(/\$\$|\$\(([^)]*)\)/g, (found, name) => found === "$$" ? "$" : env[name] ?? found);
}

export class StandInNode {
  /** By name: `{pod, child, ended, log}`. */
  pods = new Map();
  mostAtOnce = 0;

  constructor(cluster) {
    this.cluster = cluster;
    this.watching = this.watch();
  }

  running = () => [...this.pods.values()].filter(({ log }) => log === undefined);

  async watch() {
    for (; !this.stopped; await pause(400)) {
      for (const pod of await this.cluster.list("pods")) {
        if (!this.pods.has(pod.metadata.name)) await this.run(pod);
      }
    }
  }

  async run(pod) {
    const { cluster } = this;
    const { name } = pod.metadata;
    const [{ command, args, envFrom = [] }] = pod.spec.containers;
    const home = join(cluster.folder, name);
    fs.mkdirSync(home);
    const env = {
      PATH: `${dirname(GOAL)}:${cluster.box.env.PATH}`,
      HOME: home,
      TMPDIR: home,
      KUBECONFIG: "/dev/null",
    };
    for (const { secretRef } of envFrom) {
      const { data } = JSON.parse(await cluster.kubectl("get", "secret", secretRef.name, "-o", "json"));
      for (const key in data) env[key] = atob(data[key]);
    }
    const [program, ...rest] = [...command, ...args].map((argument) => expand(argument, env));
    // Like a container, it has no git identity.
    const child = new Deno.Command(program, {
      args: rest,
      cwd: home,
      clearEnv: true,
      env: { ...env, XDG_CACHE_HOME: cluster.box.env.XDG_CACHE_HOME, GIT_CONFIG_NOSYSTEM: "1" },
      stdout: "null",
      stderr: "piped",
    }).spawn();
    const entry = { pod, child };
    entry.ended = child.output().then(({ success, stderr }) => {
      entry.log = new TextDecoder().decode(stderr);
      const patch = JSON.stringify({ status: { phase: success ? "Succeeded" : "Failed" } });
      return cluster.kubectl("patch", `pod/${name}`, "--subresource=status", "--type=merge", "-p", patch);
    });
    this.pods.set(name, entry);
    this.mostAtOnce = Math.max(this.mostAtOnce, this.running().length);
  }

  async stop() {
    this.stopped = true;
    await this.watching;
    for (const { child } of this.running()) child.kill("SIGKILL");
    await Promise.all([...this.pods.values()].map(({ ended }) => ended));
  }
}
