# `syncdance serve` registers these. On a server of your own:
#   prefect work-pool create syncdance --type process
#   prefect --no-prompt deploy --all
#   prefect worker start --pool syncdance
name: syncdance

# The flows come from the installed package. They run in the folder that they were deployed from:
# in the worker's temporary folder, a result with a relative path would be deleted.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ $PWD }}"

deployments:
  - name: build
    entrypoint: syncdance.flows.build:build
    work_pool: &pool
      name: syncdance
  - name: train
    entrypoint: syncdance.flows.train:train
    work_pool: *pool
  - name: evaluate
    entrypoint: syncdance.flows.evaluate:evaluate
    work_pool: *pool
  - name: generate
    entrypoint: syncdance.flows.generate:generate
    work_pool: *pool
  - name: run
    entrypoint: syncdance.flows.run:run
    work_pool: *pool
  - name: demo
    entrypoint: syncdance.flows.demo:demo
    work_pool: *pool
  - name: retrain
    entrypoint: syncdance.flows.retrain:retrain
    work_pool: *pool
    # Runs that fall due during a long one wait, and `serve` keeps only the last of them.
    concurrency_limit: 1
  - name: experiment
    entrypoint: syncdance.flows.experiment:experiment
    work_pool: *pool
  - name: study
    entrypoint: syncdance.flows.study:study
    work_pool: *pool
  - name: train-chorus
    entrypoint: syncdance.flows.train_chorus:train_chorus
    work_pool: *pool
