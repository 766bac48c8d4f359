vim.lsp.enable('surely')
