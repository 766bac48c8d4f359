//! The protocol's methods. Each translates, asks the analysis or the server, and translates back.
//!
//! Handlers share one task and start in the order of their messages. So a change is stored, and a request takes its
//! text, before the first `.await`; no handler blocks, and none waits for the client.

use serde_json::{Value, json};
use surely_model::Span;
use tower_lsp::LanguageServer;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use crate::commands::COMMANDS;
use crate::configuration::is_config;
use crate::server::Server;
use crate::settings::Declared;
use crate::snapshot::Snapshot;
use crate::workspace::Workspace;

#[tower_lsp::async_trait]
impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        self.introduce(&params);
        let server_info = Some(ServerInfo { name: "surely".into(), version: Some(env!("CARGO_PKG_VERSION").into()) });
        Ok(InitializeResult { capabilities: capabilities(&self.declared()), server_info })
    }

    async fn initialized(&self, _: InitializedParams) {
        self.begin();
    }

    async fn shutdown(&self) -> Result<()> {
        self.workspace().close_all();
        Ok(())
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        self.configure(&params.settings);
        self.fetch_configuration();
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        self.note_changes_on_disk(&[]);
        let folders = &mut self.workspace().folders;
        folders.retain(|folder| params.event.removed.iter().all(|removed| removed.uri != *folder));
        folders.extend(params.event.added.into_iter().map(|added| added.uri));
    }

    async fn did_change_watched_files(&self, params: DidChangeWatchedFilesParams) {
        self.update(Workspace::regroup);
        self.note_changes_on_disk(&params.changes);
        self.inspect_configs();
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        if is_config(&params.text_document.uri) {
            return self.open_config(params.text_document);
        }
        self.update(|workspace| workspace.open(params.text_document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        if is_config(&params.text_document.uri) {
            return self.edit_config(params);
        }
        self.machine().touch(&params.text_document.uri);
        self.update(|workspace| {
            workspace.edit(&params.text_document, params.content_changes);
            workspace.wait_for_pause(self, &params.text_document.uri);
        });
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.machine().touch(&params.text_document.uri);
        self.update(|workspace| workspace.save(&params.text_document.uri));
        self.inspect_configs();
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        if is_config(&params.text_document.uri) {
            return self.close_config(&params.text_document.uri);
        }
        self.update(|workspace| workspace.close(&params.text_document.uri));
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        if is_config(&params.text_document_position.text_document.uri) {
            return self.complete_config(params.text_document_position).await;
        }
        let abilities = self.declared().abilities;
        let items = move |snapshot: &Snapshot, at| {
            Some(snapshot.path_completions(at).unwrap_or_else(|| snapshot.completions(at, &abilities)).into())
        };
        self.at(params.text_document_position, items).await
    }

    async fn signature_help(&self, params: SignatureHelpParams) -> Result<Option<SignatureHelp>> {
        self.at(params.text_document_position_params, |snapshot, at| snapshot.signature_help(at)).await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let server = self.clone();
        self.at(params.text_document_position_params, move |snapshot, at| {
            let learned = server.learned(snapshot);
            let ranges = |symbol| learned.iter().flat_map(|learned| learned.describe(snapshot, symbol)).collect();
            snapshot.hover(at, &server.declared().abilities, ranges)
        })
        .await
    }

    async fn goto_definition(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        self.at(params.text_document_position_params, |snapshot, at| Some(snapshot.definitions(at).into())).await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        self.find_references(params.text_document_position, params.context.include_declaration).await.map(Some)
    }

    async fn document_highlight(&self, params: DocumentHighlightParams) -> Result<Option<Vec<DocumentHighlight>>> {
        self.at(params.text_document_position_params, |snapshot, at| Some(snapshot.highlights(at))).await
    }

    async fn prepare_rename(&self, params: TextDocumentPositionParams) -> Result<Option<PrepareRenameResponse>> {
        self.at(params, |snapshot, at| snapshot.prepare_rename(at).map(PrepareRenameResponse::Range)).await
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        self.rename_everywhere(params.text_document_position, params.new_name).await.map(Some)
    }

    async fn document_symbol(&self, params: DocumentSymbolParams) -> Result<Option<DocumentSymbolResponse>> {
        let abilities = self.declared().abilities;
        let symbols = move |snapshot: &Snapshot, file| Some(snapshot.document_symbols(file, &abilities));
        self.about(&params.text_document.uri, symbols).await
    }

    async fn symbol(&self, params: WorkspaceSymbolParams) -> Result<Option<Vec<SymbolInformation>>> {
        self.search(params.query).await.map(Some)
    }

    async fn semantic_tokens_full(&self, params: SemanticTokensParams) -> Result<Option<SemanticTokensResult>> {
        self.about(&params.text_document.uri, |snapshot, file| {
            let data = snapshot.semantic_tokens(Span::new(file, 0..snapshot.file(file).text().len()));
            Some(SemanticTokens { result_id: None, data }.into())
        })
        .await
    }

    async fn semantic_tokens_range(
        &self,
        params: SemanticTokensRangeParams,
    ) -> Result<Option<SemanticTokensRangeResult>> {
        self.about(&params.text_document.uri, move |snapshot, file| {
            let data = snapshot.semantic_tokens(snapshot.span(file, params.range));
            Some(SemanticTokens { result_id: None, data }.into())
        })
        .await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        let abilities = self.declared().abilities;
        self.about(&params.text_document.uri, move |snapshot, file| Some(snapshot.folding_ranges(file, &abilities)))
            .await
    }

    async fn selection_range(&self, params: SelectionRangeParams) -> Result<Option<Vec<SelectionRange>>> {
        self.about(&params.text_document.uri, move |snapshot, file| {
            Some(params.positions.iter().map(|at| snapshot.selection_range(snapshot.point(file, *at))).collect())
        })
        .await
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        self.about(&params.text_document.uri, |snapshot, file| snapshot.file(file).formatting()).await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        self.hints(&params.text_document.uri, params.range).await.map(Some)
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.lenses(&params.text_document.uri).await.map(Some)
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        self.actions(&params.text_document.uri, params.range, params.context.only).await.map(Some)
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        self.execute(&params.command, params.arguments).await.map(|()| None)
    }
}

fn capabilities(declared: &Declared) -> ServerCapabilities {
    let offered = json!({
        "positionEncoding": "utf-16",
        "textDocumentSync": { "openClose": true, "change": TextDocumentSyncKind::INCREMENTAL, "save": true },
        "completionProvider": { "triggerCharacters": [".", "\"", "["] },
        "signatureHelpProvider": { "triggerCharacters": ["(", "[", ","] },
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "documentHighlightProvider": true,
        "renameProvider": if declared.prepares_rename { json!({ "prepareProvider": true }) } else { json!(true) },
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "semanticTokensProvider": { "legend": surely_ide::legend(), "full": true, "range": true },
        "foldingRangeProvider": true,
        "selectionRangeProvider": true,
        "documentFormattingProvider": true,
        "inlayHintProvider": true,
        "codeLensProvider": {},
        "codeActionProvider": true,
        "executeCommandProvider": { "commands": COMMANDS },
        "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
    });
    surely_transport::capabilities(offered).expect("the capabilities above are well formed")
}
