if exists('b:current_syntax')
  finish
endif

" In a model, the server colours the code between the tags.
if expand('%:e') ==? 'xml'
  runtime! syntax/xml.vim
  finish
endif

syntax keyword uppaalKeyword forall exists sum and or not imply
syntax keyword uppaalConstant true false deadlock
syntax match uppaalQuery /\<[AE]\s*\%(\[\]\|<>\)\|-->\|\<\%(sup\|inf\)\ze\s*[:{]/
syntax match uppaalNumber /\<\d\+\>/
syntax match uppaalComment '//.*' contains=@Spell
syntax region uppaalComment start='/\*' end='\*/' contains=@Spell

highlight default link uppaalKeyword Keyword
highlight default link uppaalConstant Constant
highlight default link uppaalQuery Special
highlight default link uppaalNumber Number
highlight default link uppaalComment Comment

let b:current_syntax = 'uppaal'
