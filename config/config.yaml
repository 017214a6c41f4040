# How to run this study. Nothing here changes a number, so editing it is no amendment.

# cores: 4                    # for `prespec run`; the default is every core
formats: [html, pdf, docx]    # the HTML is always written
paper: letter                 # or a4
# logo: config/logo.png       # the sponsor's, for the cover
# block_size: 100             # replicates a job; raise it on a cluster, where each job waits in the queue
