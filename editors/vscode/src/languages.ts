import * as path from "node:path";
import * as vscode from "vscode";

export const modelLanguages = ["sure", "prism", "phaver", "spaceex"];

/** Extensions that other languages use too, and what marks a file with one as a model's. */
const shared = [
  { extension: ".pm", language: "prism", mark: /^\s*(endmodule|dtmc|ctmc|mdp|probabilistic)\s*(\/\/.*)?$/m },
  { extension: ".props", language: "prism", mark: /^(?!\s*<)[^]*\b(P|Pmin|Pmax|R|Rmin|Rmax|S|A|E)\b[^[\n]*\[/y },
  { extension: ".xml", language: "spaceex", mark: /<sspaceex\b/ },
  { extension: ".cfg", language: "spaceex", mark: /^\s*(initially|forbidden)\s*=/m },
  { extension: ".cfg", language: "phaver", mark: /\.\s*(reachable|is_reachable|is_empty)\b/ },
];

export function isModel(document: vscode.TextDocument): boolean {
  return modelLanguages.includes(document.languageId);
}

/** Recognises models among Perl, XML and configuration files, once each, so that the user can choose otherwise. */
export function modelRecogniser(): (document: vscode.TextDocument) => void {
  const claimed = new WeakSet<vscode.TextDocument>();
  return (document) => {
    if (isModel(document) || claimed.has(document)) return;
    const extension = path.extname(document.uri.path).toLowerCase();
    const found = shared.find((kind) => kind.extension === extension && document.getText().search(kind.mark) >= 0);
    if (!found) return;
    claimed.add(document);
    void vscode.languages.setTextDocumentLanguage(document, found.language);
  };
}
