vim.lsp.enable('surely')

-- A new file is empty, so its language shows only as it is typed. It is set once, so that the user can choose otherwise.
vim.api.nvim_create_autocmd({ 'TextChanged', 'InsertLeave' }, {
  group = vim.api.nvim_create_augroup('surely', {}),
  pattern = { '*.pm', '*.props' },
  callback = function(event)
    if not vim.b[event.buf].surely_recognised and vim.filetype.match({ buf = event.buf }) == 'prism' then
      vim.b[event.buf].surely_recognised = true
      if vim.bo[event.buf].filetype ~= 'prism' then
        vim.bo[event.buf].filetype = 'prism'
      end
    end
  end,
})
