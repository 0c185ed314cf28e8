// Words that the game never shows or accepts: slurs, obscenities, and words for sexual acts and abuse.
//
// This list is model-labelled: a language model read the four-letter words of `english` and added
// some that other lists have, and no person has checked it. Only exact words are avoided, so puzzles
// of another length or language need a list of their own. Some entries have a harmless meaning too.

export const AVOID = `
  anal anus arse boob butt clit cock coon crap cums cunt dago damn dick dike dyke fags fart fuck
  gook gyps hoes homo jism jizz kike milf orgy pimp piss poof porn puss pube rape shag shit slag
  slut smut spic teat tits turd twat wank wogs wops
`
  .trim()
  .split(/\s+/);
