if exists('b:current_syntax')
  finish
endif

execute 'runtime! syntax/' . (expand('%:e') ==? 'xml' ? 'xml' : 'cfg') . '.vim'
