"""Tables as people save them: any usual separator, columns in any order and case, a title above."""
