import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  ExecuteCommandRequest,
  LanguageClient,
  State,
  type MessageSignature,
  type NotificationType,
} from "vscode-languageclient/node";
import { configName, modelLanguages } from "./languages";
import * as protocol from "./protocol";

const PROBE_TIMEOUT_MS = 20_000;

/** Logs a failed request. The library would also show it in a notification, with its method and its code. */
class QuietClient extends LanguageClient {
  override handleFailedRequest<T>(type: MessageSignature, token: vscode.CancellationToken | undefined, error: unknown, fallback: T): T {
    return super.handleFailedRequest(type, token, error, fallback, false);
  }
}

/** The `surely lsp` process, started when it is first needed. */
export class Server implements vscode.Disposable {
  private readonly log = vscode.window.createOutputChannel("Surely", { log: true });
  private readonly checks = new vscode.EventEmitter<protocol.ModelChecks>();
  private readonly showView = new vscode.EventEmitter<protocol.ViewTarget>();
  private readonly viewChanged = new vscode.EventEmitter<{ view: protocol.ViewName }>();
  private readonly askConstants = new vscode.EventEmitter<protocol.ConstantsQuestion>();
  private readonly running = new vscode.EventEmitter<void>();
  private readonly stopped = new vscode.EventEmitter<void>();
  private started: Promise<LanguageClient | undefined> | undefined;
  failure: string | undefined;

  readonly onChecks = this.checks.event;
  readonly onShowView = this.showView.event;
  readonly onViewChanged = this.viewChanged.event;
  readonly onAskConstants = this.askConstants.event;
  readonly onRunning = this.running.event;
  /** The server ended or could not start, so all that it said is void. */
  readonly onStopped = this.stopped.event;

  constructor(private readonly context: vscode.ExtensionContext) {}

  /** With none, the server could not start and the user was told why. */
  client(): Promise<LanguageClient | undefined> {
    return (this.started ??= this.start());
  }

  /** The server says itself why a command did nothing. */
  async execute<Name extends keyof protocol.Commands>(command: Name, argument: protocol.Commands[Name]): Promise<void> {
    try {
      await (await this.client())?.sendRequest(ExecuteCommandRequest.type, { command, arguments: [argument] });
    } catch (error) {
      this.log.error(`${command}: ${messageOf(error)}`);
      void vscode.window.showWarningMessage("Surely's server did not finish the command. Its output channel says why.");
    }
  }

  async focus(uri: string): Promise<void> {
    const client = await this.started;
    if (client?.isRunning()) await client.sendNotification(protocol.focus, { uri });
  }

  async settingsChanged(): Promise<void> {
    const settings = vscode.workspace.getConfiguration().get<object>("surely");
    await (await this.started)?.sendNotification(DidChangeConfigurationNotification.type, { settings });
  }

  async restart(): Promise<void> {
    this.started = this.stop().then(() => this.start());
    await this.started;
  }

  async stop(): Promise<void> {
    const client = await this.started;
    if (client?.isRunning()) await client.stop();
  }

  dispose(): void {
    vscode.Disposable.from(this.log, this.checks, this.showView, this.viewChanged, this.askConstants, this.running, this.stopped).dispose();
  }

  private binary(): string {
    const chosen = vscode.workspace.isTrusted && vscode.workspace.getConfiguration("surely").get<string>("path")?.trim();
    return chosen || this.context.asAbsolutePath(process.platform === "win32" ? "dist/surely.exe" : "dist/surely");
  }

  private async start(): Promise<LanguageClient | undefined> {
    const command = this.binary();
    this.failure = undefined;
    try {
      // The language client would retry a binary that cannot run, and bury the system's error in its own messages.
      await promisify(execFile)(command, ["--version"], { timeout: PROBE_TIMEOUT_MS });
      const client = this.connect(command);
      await client.start();
      return client;
    } catch (error) {
      this.failure = `Surely could not start ${command}: ${messageOf(error)}`;
      this.stopped.fire();
      void this.explain(this.failure);
      return undefined;
    }
  }

  private connect(command: string): LanguageClient {
    const client = new QuietClient(
      "surely",
      "Surely",
      { command, args: ["lsp"] },
      {
        documentSelector: [
          ...modelLanguages.flatMap((language) => ["file", "untitled"].map((scheme) => ({ language, scheme }))),
          { pattern: `**/${configName}`, scheme: "file" },
        ],
        outputChannel: this.log,
        initializationOptions: () => vscode.workspace.getConfiguration().get<object>("surely"),
      },
    );
    client.registerFeature({
      fillClientCapabilities: (capabilities) => {
        capabilities.experimental = { surelyChecks: true, surelyViews: true, surelyPrompts: true };
      },
      initialize: () => undefined,
      getState: () => ({ kind: "static" }),
      clear: () => undefined,
    });
    const forward = <T>(type: NotificationType<T>, emitter: vscode.EventEmitter<T>) =>
      client.onNotification(type, emitter.fire.bind(emitter));
    forward(protocol.checksChanged, this.checks);
    forward(protocol.showView, this.showView);
    forward(protocol.viewChanged, this.viewChanged);
    forward(protocol.askConstants, this.askConstants);
    client.onDidChangeState(({ newState }) => {
      if (newState === State.Running) {
        this.running.fire();
        void Promise.allSettled([client.sendRequest(protocol.discover)]);
      }
      if (newState === State.Stopped) this.stopped.fire();
    });
    return client;
  }

  private async explain(failure: string): Promise<void> {
    this.log.error(failure);
    if (await vscode.window.showErrorMessage(plain(failure), "Open Settings")) {
      await vscode.commands.executeCommand("workbench.action.openSettings", "surely.path");
    }
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Keeps a notification from reading `[text](command:…)` in a name or a path as a link. */
export function plain(message: string): string {
  return message.replaceAll("](", "] (");
}
