# For `snakemake --sdm conda`: what the jobs import, at the versions of requirements.txt.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - contourpy==1.3.3
      - filelock==4.7.0
      - Jinja2==3.1.6
      - llvmlite==0.50.0
      - MarkupSafe==3.0.4
      - matplotlib==3.11.2
      - ngsolve==6.2.2608
      - numba==0.68.1
      - numpy==2.4.6
      - onnx==1.24.0
      - pandas==3.1.2
      - pillow==13.0.0
      - platformdirs==4.16.0
      - psutil==7.2.2
      - pydantic==2.14.4
      - ruamel.yaml==0.19.1
      - safetensors==0.8.0
      - scipy==1.17.1
      - seaborn==0.13.2
      - sympy==1.14.0
      - threadpoolctl==3.8.0
      - tqdm==4.70.2
