return {
  cmd = { 'surely', 'lsp' },
  filetypes = { 'sure', 'prism', 'phaver', 'spaceex' },
  -- One server for the whole session, so that it sees the unsaved text of a model and of all its companions.
  root_dir = function(_, use)
    use(vim.fn.getcwd(-1, -1))
  end,
  on_attach = function(_, buffer)
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
    if vim.lsp.codelens.enable then
      vim.lsp.codelens.enable(true, { bufnr = buffer })
    end
  end,
}
