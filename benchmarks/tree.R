# Self-training around an rpart tree pruned by the SE rule.
# Usage: Rscript tree.R table.csv, where the column `label` is blank in unlabelled rows.
# Prints seconds, fits, peak megabytes and labelled rows, and then a prediction for each row.
library(rpart)

pruned_tree <- function(table, se = 1) {
  # Competing splits are only ever printed, so rpart need not keep them.
  tree <- rpart(label ~ ., table, method = "class", cp = 0, minsplit = 6, maxcompete = 0)
  sizes <- tree$cptable
  least <- which.min(sizes[, "xerror"])
  limit <- sizes[least, "xerror"] + se * sizes[least, "xstd"]
  prune(tree, cp = sizes[which(sizes[, "xerror"] <= limit)[1], "CP"] + 1e-9)
}

self_train <- function(table, threshold = 0.9, max_iter = 10) {
  tree <- pruned_tree(table[!is.na(table$label), ])
  fits <- 1
  while (fits <= max_iter && anyNA(table$label)) {
    waiting <- which(is.na(table$label))
    shares <- predict(tree, table[waiting, ])
    best <- max.col(shares, "first")
    sure <- shares[cbind(seq_along(best), best)] > threshold
    if (!any(sure)) break
    table$label[waiting[sure]] <- colnames(shares)[best[sure]]
    tree <- pruned_tree(table[!is.na(table$label), ])
    fits <- fits + 1
  }
  list(tree = tree, fits = fits, labelled = sum(!is.na(table$label)))
}

table <- read.csv(commandArgs(TRUE)[1], na.strings = "", stringsAsFactors = TRUE)
set.seed(0)
held <- sum(gc(reset = TRUE)[, 2])
seconds <- system.time(result <- self_train(table))[["elapsed"]]
memory <- gc()
cat(seconds, result$fits, sum(memory[, ncol(memory)]) - held, result$labelled, "\n")
cat(as.character(predict(result$tree, table, type = "class")), "\n")
