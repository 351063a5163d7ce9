if exists('b:current_syntax')
  finish
endif

syntax match hashlineOperation /^\s*\zs\%(replace\|insert-after\|insert-before\|delete\|move\|copy\|indent\)\ze\%(\s\|$\)/
syntax match hashlineOperation /^\s*\zsreplace-symbol\ze\%(\s\|$\)/ nextgroup=hashlineSymbol skipwhite
syntax match hashlineOperation /^\s*\zs\%(create\|remove\)\ze\%(\s\|$\)/ nextgroup=hashlinePath skipwhite
syntax match hashlineOperation /^\s*\zsrename\ze\%(\s\|$\)/ nextgroup=hashlineOldPath skipwhite
syntax match hashlineOperation /\s\@1<=\%(after\|by\)\ze\s/
syntax match hashlineOperation /\s\@1<=\%(in\|to\)\ze\s/ nextgroup=hashlinePath skipwhite
syntax match hashlineOldPath /"[^"]\+"\|[^ \t"].\{-}\ze\%(\s\+to\s\|\s*$\)/ contained
syntax match hashlineFile /^\s*\zsfile\ze\%(\s\|$\)/ nextgroup=hashlinePath skipwhite
syntax match hashlineAnchor /\<\d\+:\x\{3}\>/
syntax match hashlineVersion /@\x\{8}\>/
syntax match hashlineSymbol /\S\+/ contained
syntax match hashlinePath /\S.\{-}\ze\%(\s\+@\x\{8}\>\|\s\+#\s\|\s*$\)/ contained
syntax match hashlineComment /^\s*#.*\|\s\zs#\%(\s.*\)\=$/ contains=@Spell
syntax match hashlineBody /^\s*+.*/

highlight default link hashlineOperation Statement
highlight default link hashlineFile PreProc
highlight default link hashlinePath Directory
highlight default link hashlineOldPath Directory
highlight default link hashlineAnchor Number
highlight default link hashlineVersion Special
highlight default link hashlineSymbol Function
highlight default link hashlineComment Comment
highlight default link hashlineBody Added

let b:current_syntax = 'hashline'
