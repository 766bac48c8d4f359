//! What every engine is given and gives back: settings, a budget and an answer.
