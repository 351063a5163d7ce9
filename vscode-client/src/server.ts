/** Starts and restarts the language server, and makes typed calls to it. */

import { homedir } from "node:os";
import {
  commands,
  Disposable,
  EventEmitter,
  type LogOutputChannel,
  window,
  workspace,
} from "vscode";
import {
  DidChangeConfigurationNotification,
  ExecuteCommandRequest,
  LanguageClient,
  type Middleware,
  State,
  type StaticFeature,
} from "vscode-languageclient/node";
import { messageOf } from "./errors";
import type { ProgramFinder } from "./program";
import {
  CAPABILITIES,
  type Commands,
  type Notifications,
  type Requests,
  type ServerNotifications,
  type ServerRequests,
} from "./protocol";
import type { Program } from "./search-path";
import { serverSettings } from "./settings";

export const SCHEMES = ["file", "untitled"];

const NOT_RUNNING = 'The server is not running. Run "Hashline: Restart Server".';

const HASHLINE_FEATURE: StaticFeature = {
  fillClientCapabilities(capabilities) {
    capabilities.experimental = { hashline: CAPABILITIES };
  },
  getState: () => ({ kind: "static" }),
  initialize() {},
  clear() {},
};

export class Server {
  private readonly changed = new EventEmitter<void>();
  /** Fires when the server starts or stops. */
  readonly onDidChange = this.changed.event;
  private client: LanguageClient | undefined;
  private runningProgram: Program | undefined;
  /** Each restart makes a new client, which these give its handlers. */
  private readonly handlers = new Set<(client: LanguageClient) => void>();
  /** Restarts queue up here, so that two servers never run at once. */
  private lastRestart = Promise.resolve();

  constructor(
    private readonly finder: ProgramFinder,
    private readonly log: LogOutputChannel,
    private readonly middleware: Middleware,
  ) {}

  get isRunning(): boolean {
    return this.client?.state === State.Running;
  }

  async program(): Promise<Program | undefined> {
    await this.lastRestart;
    return this.runningProgram;
  }

  async requireProgram(): Promise<Program> {
    const program = await this.program();
    if (!program) {
      throw new Error(NOT_RUNNING);
    }
    return program;
  }

  restart(): Promise<void> {
    this.lastRestart = this.lastRestart
      .then(async () => {
        await this.stop();
        await this.start();
      })
      .catch((error: unknown) => {
        this.changed.fire();
        void this.reportFailure(error);
      });
    return this.lastRestart;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = this.runningProgram = undefined;
    // If the server does not answer, `dispose` kills it and then rejects.
    await client?.dispose().catch((error: unknown) => this.log.warn(messageOf(error)));
  }

  async request<Method extends keyof Requests>(
    method: Method,
    params: Requests[Method]["params"],
  ): Promise<Requests[Method]["result"]> {
    return (await this.running()).sendRequest(method, params);
  }

  async execute<Name extends keyof Commands>(
    command: Name,
    argument: Commands[Name]["params"],
  ): Promise<Commands[Name]["result"]> {
    const client = await this.running();
    return client.sendRequest(ExecuteCommandRequest.type, { command, arguments: [argument] });
  }

  /** Does nothing while the server is not running. */
  notify<Method extends keyof Notifications>(method: Method, params: Notifications[Method]): void {
    if (this.isRunning) {
      this.client
        ?.sendNotification(method, params)
        .catch((error) => this.log.warn(messageOf(error)));
    }
  }

  onRequest<Method extends keyof ServerRequests>(
    method: Method,
    handle: (params: ServerRequests[Method]["params"]) => Promise<ServerRequests[Method]["result"]>,
  ): Disposable {
    return this.addHandler((client) => client.onRequest<unknown, void>(method, handle));
  }

  onNotification<Method extends keyof ServerNotifications>(
    method: Method,
    handle: (params: ServerNotifications[Method]) => void,
  ): Disposable {
    return this.addHandler((client) => client.onNotification(method, handle));
  }

  async sendSettings(): Promise<void> {
    await this.lastRestart;
    if (this.isRunning) {
      const settings = { hashline: serverSettings() };
      await this.client?.sendNotification(DidChangeConfigurationNotification.type, { settings });
    }
  }

  private addHandler(add: (client: LanguageClient) => void): Disposable {
    this.handlers.add(add);
    return new Disposable(() => this.handlers.delete(add));
  }

  private async start(): Promise<void> {
    this.runningProgram = await this.finder.find();
    const { command, args } = this.runningProgram;
    this.log.info(`Starting ${[command, ...args].join(" ")} serve`);
    const cwd = workspace.workspaceFolders?.[0]?.uri.fsPath ?? homedir();
    this.client = new LanguageClient(
      "hashline",
      "Hashline",
      { command, args: [...args, "serve"], options: { cwd } },
      {
        documentSelector: SCHEMES.map((scheme) => ({ scheme })),
        initializationOptions: serverSettings,
        outputChannel: this.log,
        middleware: this.middleware,
      },
    );
    this.client.registerFeature(HASHLINE_FEATURE);
    for (const add of this.handlers) {
      add(this.client);
    }
    this.client.onDidChangeState(({ newState }) => {
      if (newState !== State.Starting) {
        this.changed.fire();
      }
    });
    await this.client.start();
  }

  private async running(): Promise<LanguageClient> {
    await this.lastRestart;
    if (!this.client || !this.isRunning) {
      throw new Error(NOT_RUNNING);
    }
    return this.client;
  }

  private async reportFailure(error: unknown): Promise<void> {
    const message = `Hashline could not start. ${messageOf(error)}`;
    this.log.error(message);
    const choice = await window.showErrorMessage(message, "Open Settings", "Show Output");
    if (choice === "Open Settings") {
      await commands.executeCommand("workbench.action.openSettings", "hashline.server");
    } else if (choice === "Show Output") {
      this.log.show();
    }
  }
}
