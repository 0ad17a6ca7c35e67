-- The number of the bin that holds a rank. It only has to rise with the value, and to change where a bin ends.
-- The values that are bins by themselves are set aside, and the rest share the other bins by SPSS's rule on mid-ranks.
2 * chaid_own_bins_through - chaid_is_own_bin
  + FLOOR(chaid_rest_bins * :twice_the_rank / (2 * (chaid_rest + 1)))
  + :tail
