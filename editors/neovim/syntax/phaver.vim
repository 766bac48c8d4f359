if exists('b:current_syntax')
  finish
endif

syntax keyword phaverKeyword automaton end loc while wait when sync do goto initially ASAP TAU echo who
syntax keyword phaverType contr_var state_var input_var parameter synclabs
syntax keyword phaverBoolean true false
syntax match phaverCommand /\.\@1<=\h\w*/
syntax match phaverOption /^\s*\zs\u[A-Z_]\+_\u\+\ze\s*=/
syntax match phaverNumber /\<\d\+\%(\.\d\+\)\=\%([eE][-+]\=\d\+\)\=/
syntax match phaverString /".*"/
syntax match phaverComment '\%(//\|--\).*' contains=@Spell
syntax region phaverComment start='/\*' end='\*/' contains=@Spell
syntax sync minlines=200

highlight default link phaverKeyword Keyword
highlight default link phaverType Type
highlight default link phaverBoolean Boolean
highlight default link phaverCommand Function
highlight default link phaverOption Special
highlight default link phaverNumber Number
highlight default link phaverString String
highlight default link phaverComment Comment

let b:current_syntax = 'phaver'
